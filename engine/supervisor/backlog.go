package supervisor

// Backlog returns the cpus that tasks ask for which lack only a worker. It leaves out those that are tied to one.
func (s *Supervisor) Backlog() (cpus int) {
	for _, c := range s.classes {
		if c.worker == "" {
			cpus += c.size * max(c.needs.CPUs, 1)
		}
	}
	return cpus
}
