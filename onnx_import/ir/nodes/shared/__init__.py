"""What several families of nodes share."""
