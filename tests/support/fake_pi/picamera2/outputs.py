class Output:
    def outputframe(self, frame, keyframe=True, timestamp=None, packet=None, audio=False):
        pass
