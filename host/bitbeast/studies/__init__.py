"""Many runs that differ in chosen settings, and what can be concluded from them."""
