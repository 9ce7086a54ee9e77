"""A self-contained show: a broker, a generated scene, the real daemon and a subscriber."""
