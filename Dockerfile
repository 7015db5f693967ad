# A worker's image. Add the programs that your tasks run to the second stage.
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /tfengine ./cmd/tfengine

FROM debian:stable-slim
# For S3 over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /tfengine /usr/local/bin/
RUN useradd --uid 65532 --create-home --home-dir /var/lib/tfengine tfengine
USER 65532
WORKDIR /var/lib/tfengine
EXPOSE 7946/udp
ENTRYPOINT ["tfengine"]
CMD ["worker"]
