"""From an InitialState to a Forecast. Start with `monte_carlo`; `conditional` is what the service runs."""
