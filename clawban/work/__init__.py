"""`clawban work`: carries a work item to a draft pull request. Python routes; agents do roles."""
