"""Linear regression, by squared error or by quantile."""
