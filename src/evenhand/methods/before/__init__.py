"""Methods that change the training rows, and then train an ordinary learner."""
