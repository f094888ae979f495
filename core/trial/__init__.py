"""From plots to lines: season traits, the spatial model and exports."""
