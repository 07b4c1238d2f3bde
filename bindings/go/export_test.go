package gpuprim

// Watched returns how many buffers and barriers the graph checks before a launch.
func (g *Graph) Watched() int { return len(g.uses) }
