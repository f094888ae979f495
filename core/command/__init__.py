"""The `plotscore` command, which is derived from the jobs."""
