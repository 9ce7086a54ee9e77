"""Follows blobs from frame to frame as tracks, and says which of them are objects, and moving.

Lengths are in cells and times in seconds, until a track is reported.
"""

cimport cython
from libc.math cimport INFINITY, fabs, hypot, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

from common.grid cimport Box
from objects.blob cimport (
    HOLD_BODY, HOLD_THRESHOLDS, HOLD_UNREST, MAX_BLOBS, Blob, Hold,
)
from objects.evidence cimport (
    Context, Traits, Weights, mix, pose_of, squared, suspicion, update_traits, weigh,
)
from objects.path cimport Path, Pose, Progress, add_pose, progress_of

import numpy as np

cdef enum:
    MAX_TRACKS = 4 * MAX_BLOBS

cdef double LEAST_REPORTED = 0.1  # no sensitivity makes less evidence count
cdef double PROMISING = 0.5
cdef double SAMPLE_S = 0.07

cdef double NEAR = 1.3  # between where a track is expected and a blob that continues it
cdef double LEAP = 19  # its own lengths a second, while its speed is not known
cdef double FLIT = 12  # girths a second. What is faster, and light, may be an insect.
cdef double UNLIKE = 8.4  # a blob this much heavier or lighter is something else,
cdef double FADED = 25  # though an object may fade to this much lighter
cdef double LOST_S = 0.39
cdef double HIDDEN_S = 5  # for an object, unless it was leaving the view

cdef double RAGGED = 0.5  # of the oval around a blob, that it fills
cdef double ARRIVAL = 3  # how far an object comes. What has only stirred in place may be a bush.
cdef double TRIAL_S = 12  # and is kept from being learned only for this long
cdef double MAX_EXCUSES = 2  # trials in a row that leave no unrest behind
cdef double EXCUSE_S = 120  # earns another
cdef double SCATTERED = 14  # the sprawl of a track that has run into leaves and lost its object
cdef double PAUSE_S = 0.6  # after a longer one, an object moves again once it has stirred for:
cdef double RESUME_S = 0.8
cdef double ROOTED_S = 600  # what has fidgeted in one place for this long is no visitor

cdef double CLUTTER_S = 7.5
cdef double TURMOIL_S = 3.8
cdef double USUAL_SLACK_S = 20


@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class Track:
    cdef int64_t id
    cdef Blob blob
    cdef Pose pose, origin, anchor
    cdef Box trail  # around all its boxes
    cdef Path path
    cdef Progress progress
    cdef Traits traits
    cdef int sightings, frames  # `frames` have passed since the last sighting
    cdef double speed_x, speed_y  # over the last few frames
    cdef double drift_x, drift_y  # over the last half second
    cdef double mass, most_pixels
    cdef double evidence, last_evidence, best_evidence
    cdef bint moving, arrived, excused
    cdef double stirring_s  # for how long
    # When each last happened.
    cdef double born_s, seen_s, sampled_s, moved_s, set_off_s, promising_s, renewed_s, anchored_s
    cdef double held_until_s


cdef inline double mass_of(const Blob* blob) noexcept:
    return blob.weight + 0.8 * blob.body


cdef inline double apart(Pose one, Pose other) noexcept:
    return hypot(one.x - other.x, one.y - other.y)


cdef inline bint in_a_zone(const Blob* blob) noexcept:
    return (blob.zones[0] | blob.zones[1] | blob.zones[2] | blob.zones[3]) != 0


@cython.final
@cython.auto_pickle(False)
cdef class Tracker:
    """For pictures of one size. `tuning` is an edge.objects.tuning.Tuning."""

    cdef int columns, rows
    cdef Weights weights
    cdef double leaping_mass, least_s, fidget_s, dwell_s
    cdef Context context
    cdef double time_s, usual_slack, excuses
    cdef int64_t frames, last_id
    cdef list tracks
    cdef int32_t[:, ::1] table
    cdef list tables  # the first so many rows of `table`, by their number
    cdef public tuple zones
    cdef public double still_s
    cdef readonly object holds

    def __init__(self, int width, int height, tuning):
        self.columns, self.rows = width // 2, height // 2
        self.context.cells = self.columns * self.rows
        self.weights = tuning._asdict()
        self.leaping_mass, self.least_s = tuning.leaping_mass, tuning.least_s
        self.fidget_s, self.dwell_s = tuning.fidget_s, tuning.dwell_s
        self.table = table = np.zeros((2 * MAX_TRACKS, sizeof(Hold) // 4), np.int32)
        self.tables = [table[:count] for count in range(len(table) + 1)]
        self.zones, self.excuses = (), MAX_EXCUSES
        self.forget()

    def forget(self):
        self.tracks, self.holds = [], self.tables[0]

    def update(self, const uint8_t[::1] table not None, int found, double time_s, double slack):
        """Take the first `found` of a BlobFinder's blobs, and set `holds` for its next call."""
        if not 0 <= found <= MAX_BLOBS or table.shape[0] != MAX_BLOBS * sizeof(Blob):
            raise ValueError("this is not a table of blobs")
        cdef const Blob* blobs = <const Blob*>&table[0]
        cdef double elapsed_s = min(max(time_s - self.time_s, 0), 10) if self.frames else 0
        cdef Pose[MAX_BLOBS] poses
        cdef Track track
        cdef int index
        self.time_s, self.frames = time_s, self.frames + 1
        self.excuses = min(self.excuses + elapsed_s / EXCUSE_S, MAX_EXCUSES)
        self.watch_view(slack, elapsed_s)
        for track in self.tracks:
            track.frames += 1
            track.moving = False
        for index in range(found):
            poses[index] = pose_of(blobs + index)
        for index in range(found):
            track = self.match(blobs + index, poses[index], found == 1)
            self.context.crowd = crowd_around(blobs, poses, found, index)
            self.follow(track, blobs + index, poses[index])
        self.retire(elapsed_s)
        self.set_holds()

    def report(self, int shift_x, int shift_y):
        """Return the fields of each edge.objects.track.Track, and the pixel boxes of the held."""
        cdef Track track
        cdef Box box
        cdef double width = 2 * self.columns, height = 2 * self.rows, activity, evidence
        cdef int left, top, right, bottom, zone
        fields, held = [], []
        for track in self.tracks:
            evidence = track.best_evidence if self.is_held(track) else track.evidence
            if evidence < LEAST_REPORTED:
                continue
            box = track.blob.body_box if has_body(&track.blob) else track.blob.box
            left = min(max(2 * box.left + shift_x, 0), 2 * self.columns - 1)
            top = min(max(2 * box.top + shift_y, 0), 2 * self.rows - 1)
            right = max(min(2 * box.right + shift_x, 2 * self.columns), left + 1)
            bottom = max(min(2 * box.bottom + shift_y, 2 * self.rows), top + 1)
            if self.is_held(track):
                held.append((left, top, right, bottom))
            activity = track.evidence if track.moving and track.evidence >= LEAST_REPORTED else 0
            zones = []
            for zone in range(len(self.zones) if activity else 0):
                if track.blob.zones[zone >> 6] >> (zone & 63) & 1:
                    zones.append(self.zones[zone])
            fields.append((
                track.id,
                (left / width, top / height, (right - left) / width, (bottom - top) / height),
                (track.drift_x / self.columns, track.drift_y / self.rows) if activity else (0., 0.),
                activity > 0,
                pixels_of(&track.blob) / (width * height),
                track.most_pixels / (width * height),
                evidence,
                activity,
                self.time_s - track.set_off_s if activity else 0.0,
                tuple(zones),
            ))
        return fields, held

    cdef void watch_view(self, double slack, double elapsed_s) noexcept:
        # A camera that always rocks must still see, so only more than the usual is turmoil.
        self.context.turmoil *= TURMOIL_S / (TURMOIL_S + elapsed_s)
        self.context.turmoil = max(self.context.turmoil, slack - 2 * self.usual_slack)
        self.usual_slack += (min(slack, 0.3) - self.usual_slack) * elapsed_s / USUAL_SLACK_S

    cdef Track match(self, const Blob* blob, Pose pose, bint alone):
        """The free track that best explains a blob, or else a new one."""
        cdef Track track, best = None
        cdef double gap_s, dx, dy, reach, ratio, cost, least = INFINITY, mass = mass_of(blob)
        cdef Box box
        for track in self.tracks:
            ratio = max(mass, track.mass) / min(mass, track.mass)
            if track.frames == 0 or ratio >= self.most_unlike(track, mass):
                continue
            gap_s, box, reach = min(self.time_s - track.seen_s, 1), track.blob.box, NEAR
            dx, dy = track.speed_x * gap_s, track.speed_y * gap_s
            if track.sightings == track.frames == 1 and (
                alone or min(mass, track.mass) >= self.leaping_mass
            ):
                reach += LEAP * min(gap_s, 0.3) * sqrt(min(blob.filled, track.blob.filled))
            if (
                blob.box.left - box.right < dx + reach
                and blob.box.right - box.left > dx - reach
                and blob.box.top - box.bottom < dy + reach
                and blob.box.bottom - box.top > dy - reach
            ):
                cost = ratio * (4 + hypot(pose.x - track.pose.x - dx, pose.y - track.pose.y - dy))
                cost /= 4 if track.best_evidence >= 1 else 1
                if cost < least:
                    best, least = track, cost
        return self.start(blob, pose) if best is None else best

    cdef double most_unlike(self, Track track, double mass) noexcept:
        if track.best_evidence < 1:
            return UNLIKE
        if mass > track.mass:
            return INFINITY
        # It must not live on as one speck after another.
        if mass < 3 * self.context.clutter:
            return 3
        return UNLIKE if self.is_at_border(track) else FADED

    cdef Track start(self, const Blob* blob, Pose pose):
        cdef Track track = Track.__new__(Track)
        track.blob, track.trail, track.mass, track.frames = blob[0], blob.box, mass_of(blob), 1
        track.pose = track.origin = track.anchor = pose
        track.born_s = track.seen_s = track.anchored_s = track.set_off_s = self.time_s
        track.sampled_s = track.moved_s = track.promising_s = track.held_until_s = -INFINITY
        self.tracks.append(track)
        return track

    cdef void follow(self, Track track, const Blob* blob, Pose pose) noexcept:
        cdef double now_s = self.time_s, gap_s = now_s - track.seen_s, evidence
        cdef double share = 1 if track.sightings == 1 else 0.5
        track.sightings = min(track.sightings + 1, 1000)
        if gap_s > 0:
            track.speed_x += share * ((pose.x - track.pose.x) / gap_s - track.speed_x)
            track.speed_y += share * ((pose.y - track.pose.y) / gap_s - track.speed_y)
            track.drift_x = mix(track.drift_x, track.speed_x, gap_s, 0.5, track.sightings - 1)
            track.drift_y = mix(track.drift_y, track.speed_y, gap_s, 0.5, track.sightings - 1)
        if now_s - track.sampled_s >= (self.dwell_s if apart(pose, track.pose) < 2 else SAMPLE_S):
            add_pose(&track.path, pose)
            track.progress, track.sampled_s = progress_of(&track.path), now_s
        update_traits(
            &track.traits, blob, self.context.crowd, gap_s, track.sightings,
            self.is_held(track) and not track.arrived,
        )
        evidence = weigh(
            &track.traits, blob, &track.blob, pose.girth, track.progress, gap_s, track.frames,
            &self.weights, &self.context,
        )
        if track.best_evidence < 1 or now_s - track.moved_s > 1:
            evidence /= suspicion(&track.traits, &self.weights, &self.context)
        if hypot(track.speed_x, track.speed_y) > FLIT * pose.girth:
            evidence = min(evidence, 3 * mass_of(blob) / self.leaping_mass)
        # The centre of a ragged blob may go straight for a moment by chance.
        cdef double last = track.last_evidence
        track.last_evidence = evidence
        if track.traits.fill < RAGGED and gap_s < 0.3:
            evidence = min(evidence, last)
        if track.sightings < 3 or now_s - track.born_s < self.least_s:
            evidence = 0

        track.blob, track.pose, track.mass = blob[0], pose, (track.mass + mass_of(blob)) / 2
        track.most_pixels = max(track.most_pixels * 20 / (20 + gap_s), pixels_of(blob))
        track.trail = Box(
            min(track.trail.left, blob.box.left), min(track.trail.top, blob.box.top),
            max(track.trail.right, blob.box.right), max(track.trail.bottom, blob.box.bottom),
        )
        self.judge_motion(track, evidence, gap_s / track.frames)
        self.judge_object(track, evidence, gap_s)
        track.seen_s, track.frames = now_s, 0

    cdef void judge_motion(self, Track track, double evidence, double frame_s) noexcept:
        cdef bint stirs = track.blob.quick > 0
        cdef double rested_s = self.time_s - track.moved_s
        cdef bint goes_on = rested_s < max(PAUSE_S, 1.5 * frame_s)
        track.stirring_s = track.stirring_s + min(frame_s, 1) if stirs else 0
        track.moving = stirs and (
            goes_on or track.stirring_s >= RESUME_S or evidence >= min(track.evidence, 1)
        )
        if track.moving:
            track.moved_s = self.time_s
        if not goes_on or (self.zones and not in_a_zone(&track.blob)):
            track.set_off_s = self.time_s

    cdef void judge_object(self, Track track, double evidence, double gap_s) noexcept:
        """Decide how long the evidence lasts, and how long the track is held."""
        cdef double now_s = self.time_s, solidity = track.traits.confirmed * track.traits.fill
        cdef double come = max(
            track.progress.travel, self.weights.growth * track.progress.growth,
            apart(track.pose, track.origin) if has_body(&track.blob) else 0,
        )
        if apart(track.pose, track.anchor) > max(track.pose.girth, ARRIVAL):
            track.anchor, track.anchored_s = track.pose, now_s
        if evidence >= PROMISING:
            track.promising_s = now_s
        if evidence >= 1 and track.best_evidence < 1:
            track.held_until_s = now_s + TRIAL_S
            # A new web would be one trial after another, and so never become restless.
            track.excused = self.excuses >= 1
            self.excuses -= track.excused
        cdef bint has_come = come >= ARRIVAL + 2 * track.pose.girth * (1 - solidity)
        if has_come and max(evidence, track.evidence) >= 1:
            self.excuses += track.excused
            track.arrived, track.excused = True, False
        # The mask keeps an object that has arrived, however little it moves.
        cdef bint present = track.arrived and track.blob.body > 0
        if (has_come and evidence >= 1) or (present and now_s - track.moved_s < self.still_s):
            track.held_until_s = max(track.held_until_s, now_s + 2)
        cdef bint fidgets = present and now_s - track.moved_s < self.fidget_s
        if evidence >= min(track.evidence, 1) or (fidgets and not self.is_rooted(track)):
            track.renewed_s = now_s
        if now_s - track.renewed_s >= self.fidget_s / (1 + 9 * track.traits.restless):
            track.evidence *= 0.3 / (0.3 + gap_s)
        if track.traits.sprawl > SCATTERED and not has_body(&track.blob):
            track.evidence, track.arrived, track.held_until_s = 0, False, -INFINITY
        track.evidence = max(track.evidence, evidence)
        track.best_evidence = max(track.best_evidence, track.evidence)
        if track.id == 0 and track.evidence >= LEAST_REPORTED:
            self.last_id = track.id = self.last_id + 1

    cdef void retire(self, double elapsed_s):
        cdef Track track
        cdef double heaviest = 0, patience_s
        cdef int specks = 0
        kept = []
        for track in self.tracks:
            patience_s = LOST_S if track.best_evidence < 1 or self.is_at_border(track) else HIDDEN_S
            if len(kept) < MAX_TRACKS and (
                track.frames < 2 or self.time_s - track.seen_s < patience_s
            ):
                kept.append(track)
            elif track.best_evidence < 1:
                heaviest, specks = max(heaviest, track.traits.weight), specks + 1
        self.tracks = kept
        cdef double rate = max(max(specks, 1) * elapsed_s / CLUTTER_S, 1.0 / self.frames)
        self.context.clutter += (heaviest - self.context.clutter) * min(rate, 0.2)

    cdef void set_holds(self):
        cdef Hold* holds = <Hold*>&self.table[0, 0]
        cdef Track track
        cdef int what, count = 0
        for track in self.tracks:
            what = HOLD_BODY if self.is_held(track) else 0
            if what and not self.is_rooted(track):
                what |= HOLD_THRESHOLDS | (HOLD_UNREST if track.arrived or track.excused else 0)
            elif track.evidence >= PROMISING and self.time_s - track.promising_s < 2:
                what |= HOLD_THRESHOLDS
            if what:
                holds[count], count = Hold(track.blob.box, what), count + 1
            # The way that it came before it was proven, or a road would become restless.
            if track.arrived and self.time_s - track.born_s < 2:
                holds[count], count = Hold(track.trail, HOLD_UNREST), count + 1
        self.holds = self.tables[count]

    cdef inline bint is_held(self, Track track) noexcept:
        return self.time_s < track.held_until_s

    cdef inline bint is_rooted(self, Track track) noexcept:
        return self.time_s - track.anchored_s > ROOTED_S

    cdef inline bint is_at_border(self, Track track) noexcept:
        cdef Box box = track.blob.box
        return min(box.left, box.top, self.columns - box.right, self.rows - box.bottom) <= 1


cdef double crowd_around(const Blob* blobs, const Pose* poses, int found, int index) noexcept:
    cdef Pose own = poses[index]
    cdef double crowd = 0, distance, weight = blobs[index].weight + 1.8 * blobs[index].body + 1
    cdef int other
    for other in range(found):
        if other != index:
            distance = fabs(poses[other].x - own.x) + fabs(poses[other].y - own.y)
            distance /= 11 + 2 * (own.girth + poses[other].girth)
            crowd += min(blobs[other].weight / weight, 1) / (1 + squared(squared(distance)))
    return crowd


cdef inline bint has_body(const Blob* blob) noexcept:
    """The detector may have missed it."""
    return 2 * blob.body >= blob.changed


cdef inline double pixels_of(const Blob* blob) noexcept:
    return blob.pixels if has_body(blob) else 4 * blob.changed
