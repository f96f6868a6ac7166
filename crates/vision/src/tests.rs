//! Tests the tracker's logic, with scripted networks in place of real ones.

use std::time::Duration;

use fewsign_capture::{Geometry, Image, Packing, Picture, Pixels};
use fewsign_core::body::Shoulders;
use fewsign_core::landmarks::{KNUCKLE, WRIST};
use fewsign_core::{Frame, Hand, Input, PictureProblem, Point, Side};

use crate::{Body, Crop, Detection, Look, Networks, Result, Settings, Tracker};

const SHOULDER_WIDTH: f32 = 120.0;
const DOWN: Point = Point::new(0.0, 2.2);

/// Somebody in the script.
#[derive(Clone, Copy)]
struct Person {
    /// The middle of the shoulders, in pixels.
    middle: Point,
    /// Each knuckle's offset from its shoulder, in shoulder widths.
    knuckles: [Point; 2],
    /// Whether the hand network can see each hand.
    sharp: [bool; 2],
}

impl Person {
    fn at(x: f32) -> Self {
        Self { middle: Point::new(x, 180.0), knuckles: [DOWN; 2], sharp: [true; 2] }
    }

    /// With the right hand waving, as it is at a time in seconds.
    fn waving(self, at: f32) -> Self {
        Self { knuckles: [DOWN, Point::new(0.2 * (at * 6.0).sin(), 0.2)], ..self }
    }

    fn shoulder(&self, side: Side) -> Point {
        self.middle + Point::x() * SHOULDER_WIDTH * if side == Side::Left { 0.5 } else { -0.5 }
    }

    fn hand(&self, side: Side) -> Hand {
        let knuckle = self.shoulder(side) + self.knuckles[side as usize] * SHOULDER_WIDTH;
        let mut hand: Hand =
            std::array::from_fn(|joint| knuckle + Point::new(joint as f32 * 2.0 - 18.0, 0.0));
        hand[WRIST] = knuckle + Point::new(0.0, 30.0);
        hand
    }

    fn face(&self) -> Point {
        self.middle - Point::y() * 70.0
    }

    fn crop(&self) -> Crop {
        Crop::upright(self.middle, 400.0)
    }
}

/// Answers from the script, and counts the calls to the detector, the body network and the hand network.
#[derive(Default)]
struct Script {
    people: Vec<Person>,
    /// People are seen only in a picture that is higher than it is wide.
    sideways: bool,
    calls: [usize; 3],
}

impl Networks for Script {
    fn person(
        &mut self,
        image: &Image,
        rate: &dyn Fn(&Detection) -> Option<f32>,
    ) -> Result<Option<(Point, Crop)>> {
        self.calls[0] += 1;
        let rated = self.people.iter().filter_map(|person| {
            let points = [person.middle + Point::y() * 150.0, person.face(), person.face()];
            Some((rate(&Detection { centre: person.face(), side: 60.0, points })?, person))
        });
        let best = rated.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, person)| (person.face(), person.crop()));
        Ok(best.filter(|_| self.sideways == (image.size().x < image.size().y)))
    }

    fn body(&mut self, _: &Image, crop: Crop) -> Result<Option<Body>> {
        self.calls[1] += 1;
        Ok(self.people.iter().find(|person| (person.middle - crop.centre).norm() < 60.0).map(|person| {
            let mut points = [person.face(); 33];
            for side in Side::BOTH {
                let hand = person.hand(side);
                points[side.shoulder()] = person.shoulder(side);
                points[side.elbow()] = person.shoulder(side) + Point::y() * SHOULDER_WIDTH;
                points[side.wrist()] = hand[WRIST];
                side.knuckles().into_iter().for_each(|knuckle| points[knuckle] = hand[KNUCKLE]);
            }
            Body { points, wrists_seen: [true; 2], crop: person.crop() }
        }))
    }

    fn palm(&mut self, _: &Image, _: Crop, _: Option<Point>) -> Result<Option<Crop>> {
        Ok(None)
    }

    fn recrop(&mut self, _: &Image, rough: Crop) -> Result<Crop> {
        Ok(rough)
    }

    fn hand(&mut self, _: &Image, Look { crop, .. }: Look) -> Result<Option<Hand>> {
        self.calls[2] += 1;
        let hands = self.people.iter().flat_map(|person| {
            Side::BOTH.into_iter().filter(|&side| person.sharp[side as usize]).map(|side| person.hand(side))
        });
        let distance = |hand: &Hand| (hand[KNUCKLE] - crop.centre).norm();
        Ok(hands
            .filter(|hand| distance(hand) < crop.side() / 2.0)
            .min_by(|a, b| distance(a).total_cmp(&distance(b))))
    }
}

fn tracker(settings: Settings) -> Tracker<Script> {
    Tracker::new(Script::default(), settings).unwrap()
}

/// Plays a script at 30 frames a second. Each hand is drawn as a square, for the change detector to see.
fn play(
    tracker: &mut Tracker<Script>,
    seconds: f32,
    wall: u8,
    script: impl Fn(f32) -> Vec<Person>,
) -> Vec<Input> {
    let mut inputs = Vec::new();
    for at in (0..(seconds * 30.0) as u32).map(|frame| Duration::from_secs(frame.into()) / 30) {
        tracker.networks.people = script(at.as_secs_f32());
        let mut bytes = vec![wall; 640 * 480];
        for hand in tracker.networks.people.iter().flat_map(|person| Side::BOTH.map(|side| person.hand(side)))
        {
            let [x, y]: [usize; 2] = hand[KNUCKLE].map(|value| value as usize - 20).into();
            bytes.chunks_mut(640).skip(y).take(40).for_each(|row| row[x..x + 40].fill(wall / 3));
        }
        let pixels = Pixels::Raw(Geometry::new(640, 480, Packing::Grey).view(&bytes).unwrap());
        inputs.extend(tracker.push(&Picture { at, arrivals: 1, pixels }, &mut |_| ()).unwrap());
    }
    inputs
}

fn frames(inputs: &[Input]) -> Vec<&Frame> {
    inputs
        .iter()
        .filter_map(|input| if let Input::Frame(frame) = input { Some(frame) } else { None })
        .collect()
}

fn problems(inputs: &[Input]) -> Vec<Option<PictureProblem>> {
    inputs
        .iter()
        .filter_map(|input| if let Input::Picture(problem) = input { Some(*problem) } else { None })
        .collect()
}

/// The x of the signer who is followed in the last frame, in pixels.
fn followed(inputs: &[Input]) -> Option<f32> {
    Shoulders::of_frame(frames(inputs).last()?).map(|shoulders| (shoulders.middle().x * 480.0).round())
}

#[test]
fn a_raised_hand_is_followed_at_the_tracking_rate_with_few_runs_of_the_body() {
    let mut tracker = tracker(Settings::default());
    let inputs = play(&mut tracker, 4.0, 200, |at| vec![Person::at(320.0).waving(at)]);
    assert_eq!(frames(&inputs).len(), 60);
    for frame in frames(&inputs) {
        let truth = Person::at(320.0).waving(frame.at.as_secs_f32()).hand(Side::Right)[KNUCKLE];
        assert!((frame.hand(Side::Right).unwrap()[KNUCKLE] * 480.0 - truth).norm() < 5.0);
        assert!(frame.hand(Side::Left).is_none());
    }
    let [detector, body, hand] = tracker.networks.calls;
    assert!(detector == 1 && body <= 11 && hand <= 62, "{:?}", tracker.networks.calls);
}

#[test]
fn still_hands_and_resting_hands_cost_less() {
    let hand_calls = |person: Person| {
        let mut tracker = tracker(Settings::default());
        play(&mut tracker, 4.0, 200, |_| vec![person]);
        tracker.networks.calls[2]
    };
    assert_eq!(hand_calls(Person::at(320.0)), 0);
    assert!((12..=20).contains(&hand_calls(Person::at(320.0).waving(0.0))));
}

#[test]
fn an_empty_still_scene_is_searched_only_every_three_seconds_once_somebody_has_been_seen() {
    let mut tracker = tracker(Settings::default());
    let inputs =
        play(&mut tracker, 10.0, 200, |at| if at < 0.5 { vec![Person::at(320.0)] } else { Vec::new() });
    assert!(followed(&inputs).is_none() && tracker.networks.calls[0] <= 6, "{:?}", tracker.networks.calls);
}

#[test]
fn a_blurred_hand_is_carried_briefly_and_found_again_from_its_wrist() {
    let blurred =
        |at: f32| vec![Person { sharp: [!(1.0..1.6).contains(&at); 2], ..Person::at(320.0).waving(at) }];
    let inputs = play(&mut tracker(Settings::default()), 3.0, 200, blurred);
    let missing = frames(&inputs).into_iter().filter(|frame| frame.hand(Side::Right).is_none());
    let missing: Vec<f32> = missing.map(|frame| frame.at.as_secs_f32()).collect();
    assert!(missing.len() > 3 && missing.iter().all(|at| (1.05..1.85).contains(at)), "{missing:?}");
}

#[test]
fn hands_that_cross_keep_their_sides() {
    let crossing = |at: f32| {
        let inwards = at.min(2.0) * 0.5;
        Person { knuckles: [Point::new(-inwards, 0.2), Point::new(inwards, 0.6)], ..Person::at(320.0) }
    };
    let inputs = play(&mut tracker(Settings::default()), 3.0, 200, |at| vec![crossing(at)]);
    for (frame, side) in frames(&inputs).into_iter().flat_map(|frame| Side::BOTH.map(|side| (frame, side))) {
        let truth = crossing(frame.at.as_secs_f32()).hand(side)[KNUCKLE];
        assert!((frame.hand(side).unwrap()[KNUCKLE] * 480.0 - truth).norm() < 10.0);
    }
}

#[test]
fn the_lock_goes_from_an_idle_person_to_one_who_signs_unless_it_is_pinned_or_zoned() {
    let script = |at| vec![Person::at(330.0), Person::at(130.0).waving(at)];
    let followed = |settings| followed(&play(&mut tracker(settings), 3.0, 200, script));
    assert_eq!(followed(Settings::default()), Some(130.0));
    assert_eq!(followed(Settings { pinned: true, ..Settings::default() }), Some(330.0));
    assert_eq!(followed(Settings { zone: [0.4, 0.0, 1.0, 1.0], ..Settings::default() }), Some(330.0));
}

#[test]
fn a_person_who_signs_keeps_the_lock() {
    let script = |at| vec![Person::at(330.0).waving(at), Person::at(130.0).waving(at)];
    assert_eq!(followed(&play(&mut tracker(Settings::default()), 5.0, 200, script)), Some(330.0));
}

#[test]
fn a_dark_or_sideways_picture_is_reported_once() {
    let inputs = play(&mut tracker(Settings::default()), 3.0, 45, |_| Vec::new());
    assert_eq!(problems(&inputs), [Some(PictureProblem::TooDark)]);

    let mut tracker = tracker(Settings { rotation: 180, ..Settings::default() });
    tracker.networks.sideways = true;
    let inputs = play(&mut tracker, 3.0, 200, |_| vec![Person::at(240.0)]);
    assert_eq!(problems(&inputs), [Some(PictureProblem::Rotated { rotation: 270 })]);
    assert!(followed(&inputs).is_none());
}

#[test]
fn a_frozen_camera_gives_no_held_hand() {
    let mut tracker = tracker(Settings::default());
    tracker.start(true);
    let inputs = play(&mut tracker, 7.0, 200, |at| vec![Person::at(320.0).waving(at.min(1.0))]);
    assert!(frames(&inputs).iter().all(|frame| frame.at.as_secs_f32() < 1.1));
    assert!(matches!(inputs.last(), Some(Input::CameraHealth(health)) if health.frozen && !health.covered));
}
