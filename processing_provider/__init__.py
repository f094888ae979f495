"""The Processing provider. Each algorithm gathers its inputs, runs a job in the worker, and styles the result."""
