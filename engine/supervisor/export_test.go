package supervisor

// Untied is for the simulation to check that no task wrote to it.
var Untied = &untied
