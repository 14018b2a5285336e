"""What several families of emitters share."""
