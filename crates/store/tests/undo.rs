//! Any change can be taken back exactly, unless what it touched has changed again.

use std::io::Write;
use std::path::Path;

use fastrand::Rng;
use fewsign_core::{Frame, Posture, Role};
use fewsign_store::{Embedder, Embeddings, Error, Merge, NewExample, Result, SignKey, Store, Undo};
use tempfile::TempDir;

const GLOSSES: [&str; 6] = ["wave", "point", "two", "wide", "knock", "Wave"];

struct Constant;

impl Embedder for Constant {
    fn cache_key(&self) -> &str {
        "constant"
    }

    fn embed(&mut self, clips: &[&[Frame]], _: &Posture) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(vec![Some(vec![0]); clips.len()])
    }
}

fn embeddings() -> Embeddings {
    Embeddings::new(Box::new(Constant))
}

/// A copy of a store whose signs are wave, point, two and wide, with ids from 1.
fn store_in(folder: &TempDir, name: &str) -> Store {
    let store = Store::at(folder.path().join(name));
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/store-v1.db");
    std::fs::copy(fixture, &store.path).unwrap();
    store
}

fn import(store: &Store, from: &Store, merge: Merge) -> Result<Undo> {
    let mut upload = store.unnamed_file()?;
    upload.file.write_all(&std::fs::read(&from.path)?)?;
    Ok(store.import_unnamed(upload, merge, &mut embeddings())?.1)
}

/// Teaches a take that is like no other, and then makes some change, which the store may refuse.
fn change(store: &Store, other: &Store, clip: &[Frame], rng: &mut Rng) -> Result<(String, Undo)> {
    let aspect = 1.0 + rng.f32();
    let frames: Vec<Frame> = clip.iter().map(|frame| Frame { aspect, ..frame.clone() }).collect();
    let new = NewExample { gloss: rng.choice(GLOSSES).unwrap(), frames: &frames };
    store.teach(&[new], Role::Word, &mut embeddings()).unwrap();

    let (before, contents) = (state(store), store.contents().unwrap());
    let sign = rng.choice(&contents.signs).unwrap();
    let undo = match rng.u8(..8) {
        0 => store.remove_id(sign.sign.id)?.1,
        1 => store.drop_examples(sign.sign.id, &[*rng.choice(&sign.examples).unwrap()])?.1,
        2 => store.rename(SignKey::Id(sign.sign.id), rng.choice(GLOSSES).unwrap())?.1,
        3 => store.set_slip(rng.choice([None, Some(0.01), Some(0.1)]).unwrap())?,
        4 => import(store, other, Merge::Replace)?,
        5 => import(store, other, Merge::Renumber)?,
        _ => {
            let entry = rng.choice(&contents.removed).ok_or(Error::NoSuchEntry)?.entry;
            let displaced = match store.restore_entry(entry, None).as_ref().map_err(Error::cause) {
                Ok((_, undo)) => return Ok((before, undo.clone())),
                Err(Error::InTheWay(info)) => info.sign.id,
                Err(error) => panic!("{error}"),
            };
            assert_eq!(state(store), before);
            store.restore_entry(entry, Some(displaced))?.1
        }
    };
    Ok((before, undo))
}

fn state(store: &Store) -> String {
    let contents = store.contents().unwrap();
    format!("{:?} {}", contents.signs, contents.fingerprint)
}

#[test]
fn undoing_gives_back_the_same_ids_order_and_fingerprint() {
    let (folder, mut rng) = (TempDir::new().unwrap(), Rng::with_seed(1));
    let stores = ["one.db", "other.db"].map(|name| store_in(&folder, name));
    let (clip, mut undone) = (stores[0].example(1).unwrap().unwrap(), 0);
    for step in 0..200 {
        let (store, other) = (&stores[step % 2], &stores[1 - step % 2]);
        match change(store, other, &clip, &mut rng) {
            Ok((before, undo)) if rng.bool() => {
                store.undo(&undo).unwrap();
                assert_eq!(state(store), before, "step {step}");
                store.verify().unwrap();
                undone += 1;
            }
            Ok(_) => {}
            Err(error) => {
                assert!(
                    matches!(error.cause(), Error::GlossTaken(_) | Error::NoSuchEntry | Error::NoSigns),
                    "{error}"
                );
            }
        }
    }
    assert!(undone > 50);
}

#[test]
fn undoing_is_refused_only_if_what_it_needs_has_changed() {
    let folder = TempDir::new().unwrap();
    let store = store_in(&folder, "signs.db");
    let refusal = |undo: &Undo| {
        let (before, error) = (state(&store), store.undo(undo).unwrap_err());
        assert_eq!(state(&store), before);
        format!("{:?}", error.cause())
    };
    let (_, drop) = store.drop_examples(2, &[store.contents().unwrap().signs[1].examples[0]]).unwrap();
    let (_, remove) = store.remove_id(1).unwrap();
    let (_, rename) = store.rename(SignKey::Id(2), "WAVE").unwrap();
    assert_eq!([refusal(&drop), refusal(&remove)], ["ChangedSince", "GlossTaken(\"WAVE\")"]);

    for undo in [&rename, &drop] {
        store.undo(undo).unwrap();
    }
    assert_eq!(refusal(&drop), "ChangedSince");
    store.purge(&[]).unwrap();
    assert_eq!(refusal(&remove), "ChangedSince");
}
