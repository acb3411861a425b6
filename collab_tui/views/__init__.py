"""What each view shows, as lines of toned text. Shared by the dashboard and `status`."""
