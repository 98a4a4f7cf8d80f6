"""One typed job for each rule. A job only describes; its script in workflow/scripts does the work."""
