"""Every name that generated code has: of classes, members, arguments and variables."""
