"""Tables and figures. Nothing here simulates."""
