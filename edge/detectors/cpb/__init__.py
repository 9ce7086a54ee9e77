"""CPB with HoD: a pixel is foreground when it stops keeping step with the blocks that it follows.

W. Zhou, S. Kaneko, M. Hashimoto, Y. Satoh and D. Liang, "Co-occurrence Background Model with
Hypothesis on Degradation Modification for Robust Object Detection", VISAPP 2018.
docs/detectors/cpb.md has our reading.
"""

from edge.config.cpb import CpbParameters
from edge.detectors.cpb.training import train_voter
from edge.detectors.trained.detector import TrainedDetector, Training
from edge.detectors.trained.planes import Planes, Space
from edge.detectors.trained.sample import Frames
from edge.kernels.cpb import PairVoter
from edge.picture import Plane


class Cpb(TrainedDetector):
    def __init__(self, parameters: CpbParameters, fps: float) -> None:
        space: Space = "yuv" if parameters.colour else "luma"
        super().__init__(parameters, fps, space, parameters.refresh_s)
        self.parameters = parameters

    def _train(self, frames: Frames) -> Training:
        voter, background = yield from train_voter(frames, self.parameters)
        return PairModel(voter, background, self.parameters)


class PairModel:
    def __init__(self, voter: PairVoter, background: Planes, parameters: CpbParameters) -> None:
        self.voter = voter
        self.background = background
        self.exchanged = 0  # pairs, by HoD
        self._noise_neighbours = parameters.noise_neighbours if parameters.hod else 0

    def detect(self, planes: Planes, marks: Plane) -> None:
        self.exchanged += self.voter.mark_foreground(planes, marks, self._noise_neighbours)
