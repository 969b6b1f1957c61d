return "sorts after the capital"
