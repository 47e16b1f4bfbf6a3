package sim

// DefaultBudget stands in for the default budget, which is too large for a test to use up.
func DefaultBudget(searched, sampled int64) Option {
	return func(s *settings) { s.Fallback.Search.Executions, s.Fallback.Samples.Executions = searched, sampled }
}
