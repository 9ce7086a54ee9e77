"""What outlives the daemon: the journal and the small files beside it in the state folder."""
