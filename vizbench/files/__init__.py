"""Reading users' tables, and writing files and folders safely."""
