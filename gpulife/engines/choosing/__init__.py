"""`auto`: tiles and HashLife race, and the one that is ahead has the cells."""
