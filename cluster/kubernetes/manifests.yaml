{{- define "metadata" -}}
metadata:
  name: {{quote .Name}}
  {{- with .Namespace}}
  namespace: {{quote .}}
  {{- end}}
  labels: {{template "labels" .}}
{{- end}}
{{- define "labels"}}{ app.kubernetes.io/name: tfengine, app.kubernetes.io/instance: {{quote .Name}} }{{end -}}
# Whoever has this key can run code on the workers.
apiVersion: v1
kind: Secret
{{template "metadata" .}}
stringData:
  key: {{quote .Key.Text}}
---
# Workers and runs join through this name. A worker is ready only once it has joined.
apiVersion: v1
kind: Service
{{template "metadata" .}}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{template "labels" .}}
  ports:
    - { name: cluster, protocol: UDP, port: {{port}} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{template "metadata" .}}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{template "labels" .}}
---
apiVersion: apps/v1
kind: Deployment
{{template "metadata" .}}
spec:
  replicas: {{.Workers}}
  # Workers of two builds or keys refuse each other, so old and new must not overlap.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{template "labels" .}}
  template:
    metadata:
      labels: {{template "labels" .}}
    spec:
      # On SIGTERM a worker finishes its tasks and hands over its data.
      terminationGracePeriodSeconds: {{seconds .Grace}}
      # The pod's first process then reaps what tasks leave behind.
      shareProcessNamespace: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: {{quote .Image}}
          command: [tfengine]
          args:
            - worker
            - --join={{.Name}}
            - --listen=:{{port}}
            - --advertise=$(POD_IP)
            - --name=$(POD_NAME)
            - --probes=:7947
            - --state=/var/lib/tfengine
            {{- with .GPUs}}
            - --gpus={{.}}
            {{- end}}
            {{- range .Tags}}
            - {{print "--tag=" . | unexpanded | quote}}
            {{- end}}
          env:
            - name: TFENGINE_KEY
              valueFrom: { secretKeyRef: { name: {{quote .Name}}, key: key } }
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
          ports:
            - { name: cluster, protocol: UDP, containerPort: {{port}} }
            - { name: probes, containerPort: 7947 }
          # The worker sizes itself from these.
          resources:
            limits:
              cpu: {{.CPUs}}
              memory: {{.Memory}}
              {{- with .GPUs}}
              nvidia.com/gpu: {{.}}
              {{- end}}
          readinessProbe:
            httpGet: { path: /ready, port: probes }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /live, port: probes }
            timeoutSeconds: 10
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/tfengine }
      volumes:
        - { name: state, emptyDir: {} }
