"""The most accurate blind model that meets a stated fairness target."""
