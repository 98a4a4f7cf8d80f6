"""Small tools that every stage shares. Nothing here imports a stage."""
