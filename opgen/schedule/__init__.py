"""How tiles are cut, dealt to cores and moved: one module for each family of operators."""
