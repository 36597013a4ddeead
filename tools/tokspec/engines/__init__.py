"""Install, start and supervise an implementation, and speak the adapter protocol with it."""
