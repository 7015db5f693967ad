package master

// Backlog returns the cpus that queued tasks ask for, which is none once the job has stopped.
func (m *Master) Backlog() int {
	cpus, _ := ask(m, func(answer func(int, error)) { answer(m.supervisor.Backlog(), nil) })
	return cpus
}
