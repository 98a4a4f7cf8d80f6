"""A typed job for each rule. It only describes; a script in workflow/scripts does the work."""
