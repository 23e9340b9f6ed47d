"""From the event log to tables, measures, flags and decisions."""
