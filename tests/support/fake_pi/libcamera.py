"""The part of libcamera's bindings that the fake picamera2 needs."""


class ColorSpace:
    def __init__(self, name):
        self.name = name

    @classmethod
    def Smpte170m(cls):
        return cls("Smpte170m")
