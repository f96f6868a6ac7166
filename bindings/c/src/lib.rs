//! The C interface, over which every other language's binding is built.
//!
//! Every function has the same contract: each pointer is null or valid for what it is said to be.

#![expect(clippy::missing_safety_doc, reason = "the contract is the same for all, and is stated above")]

mod boundary;

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::time::Duration;

use boundary::{Failure, Result, bytes, guard, guard_json, lent, null, slice, text};
use engine::{Frame, Geometry, Packing, Point, Recognizer, Role, WordList};
use serde::Serialize;

/// The number of points in a frame of landmarks.
pub const FEWSIGN_POINTS: usize = 75;

/// Recognises the signs of one store, in one stream of pictures or landmarks. Any thread may call
/// it, and calls from several threads take turns.
///
/// The functions that return a string return JSON, or NULL after an error. An error changes nothing.
/// The string is valid until the same thread next calls Fewsign. Most return an array of the events
/// that the call caused, as `fewsign run` prints them.
pub struct FewsignRecognizer(Mutex<Recognizer>);

/// Opens a store of signs, or the built-in ASL signs if `store` is NULL. `settings` is NULL, or a JSON
/// object such as `{"slip": 0.02}`. Returns NULL after an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_open(
    store: *const c_char,
    settings: *const c_char,
) -> *mut FewsignRecognizer {
    let opened = guard(|| {
        // SAFETY: both are null or strings, by the contract.
        let (store, settings) = unsafe { (bytes(store, "store").ok(), bytes(settings, "settings").ok()) };
        let settings = serde_json::from_slice(settings.unwrap_or(b"{}")).map_err(|error| {
            Failure::bad_argument(format!("the settings are wrong ({error}): see docs/library.md"))
        })?;
        Ok(match store {
            Some(store) => Recognizer::with_settings(OsStr::from_bytes(store), settings)?,
            None => Recognizer::with_starter_signs(settings)?,
        })
    });
    opened.map_or(std::ptr::null_mut(), |opened| Box::into_raw(Box::new(FewsignRecognizer(opened.into()))))
}

/// Frees a recognizer, which no thread may use afterwards. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_close(recognizer: *mut FewsignRecognizer) {
    // SAFETY: by the contract it came from `fewsign_open`, and nobody else is using it.
    guard(|| Ok((!recognizer.is_null()).then(|| drop(unsafe { Box::from_raw(recognizer) }))));
}

/// The message of this thread's last error, with its cause and its cure. It is empty if there was none.
#[unsafe(no_mangle)]
pub extern "C" fn fewsign_last_error() -> *const c_char {
    lent(|lent| lent.message.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The fixed word for this thread's last error, such as `disk_full`. docs/serial.md lists them.
#[unsafe(no_mangle)]
pub extern "C" fn fewsign_last_error_reason() -> *const c_char {
    lent(|lent| lent.reason.as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs a call on a recognizer that is null or came from `fewsign_open`.
unsafe fn with<T: Serialize>(
    recognizer: *const FewsignRecognizer,
    call: impl FnOnce(&mut Recognizer) -> Result<T>,
) -> *const c_char {
    guard_json(|| {
        // SAFETY: the caller promises it.
        let recognizer = unsafe { recognizer.as_ref() }.ok_or_else(|| null("recognizer"))?;
        call(&mut *recognizer.0.lock().map_err(|_| Failure::panicked())?)
    })
}

fn timestamp(at_ms: f64) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(at_ms / 1000.0).or(Err(engine::Error::BadTimestamp))?)
}

/// Takes the next picture, of `size` bytes, which is read during the call and is not copied.
///
/// `format` is "bgr", "rgb", "bgra", "rgba", "grey", "yuyv", "uyvy", "nv12" or "i420". `stride` is the
/// bytes from one row to the next, or 0 if the rows are not padded. `at_ms` never decreases.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_push_image(
    recognizer: *mut FewsignRecognizer,
    pixels: *const u8,
    size: usize,
    format: *const c_char,
    width: u32,
    height: u32,
    stride: usize,
    at_ms: f64,
) -> *const c_char {
    // SAFETY: all of them are null or valid, by the contract.
    unsafe {
        with(recognizer, |recognizer| {
            let packing: Packing = text(format, "format")?.parse().map_err(Failure::bad_argument)?;
            let unpadded = Geometry::new(width as usize, height as usize, packing)
                .with_full_range(packing == Packing::Grey);
            let geometry = if stride == 0 { unpadded } else { Geometry { stride, ..unpadded } };
            let image = geometry.view(slice(pixels, size, "pixels")?).map_err(Failure::bad_argument)?;
            Ok(recognizer.push_image(&image, timestamp(at_ms)?)?)
        })
    }
}

/// Takes the next frame from a tracker of your own, whose pictures are `width` by `height`.
///
/// `points` holds `count` floats: x and y of each of FEWSIGN_POINTS points, as fractions of the picture,
/// or NaN where a point is missing. Points 0 to 32 are MediaPipe's body, 33 to 53 are the signer's left
/// hand, and 54 to 74 are the right hand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_push_landmarks(
    recognizer: *mut FewsignRecognizer,
    points: *const f32,
    count: usize,
    width: u32,
    height: u32,
    at_ms: f64,
) -> *const c_char {
    // SAFETY: both are null or valid, by the contract.
    unsafe {
        with(recognizer, |recognizer| {
            if count != 2 * FEWSIGN_POINTS {
                let message = format!("`points` has {count} values: give x and y of {FEWSIGN_POINTS} points");
                return Err(Failure::bad_argument(message));
            }
            let values = slice(points, count, "points")?;
            let points = std::array::from_fn(|index| Point::new(values[2 * index], values[2 * index + 1]));
            let frame = Frame { at: timestamp(at_ms)?, aspect: width as f32 / height as f32, points };
            Ok(recognizer.push_landmarks(&frame)?)
        })
    }
}

/// Ends the stream, which completes any sign in progress. Another may follow, from any timestamp.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_finish(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.finish()?)) }
}

/// Teaches a sign from the next `takes` movements. `role` is "word", "ignore" or "pause". The events
/// ask for each take, and end with `taught` or `abandoned`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_teach(
    recognizer: *mut FewsignRecognizer,
    gloss: *const c_char,
    takes: u32,
    role: *const c_char,
) -> *const c_char {
    // SAFETY: all of them are null or valid, by the contract.
    unsafe {
        with(recognizer, |recognizer| {
            let role: Role = text(role, "role")?.parse().map_err(Failure::bad_argument)?;
            Ok(recognizer.teach(text(gloss, "gloss")?, takes as usize, role)?)
        })
    }
}

/// Ends teaching, and stores nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_cancel(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.cancel()?)) }
}

/// Stops reporting signs until `fewsign_resume`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_pause(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.pause()?)) }
}

/// Ends a pause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_resume(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.resume()?)) }
}

/// Removes the sign with an id. `fewsign signs restore` can bring it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_forget(recognizer: *mut FewsignRecognizer, id: i64) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.forget(id)?)) }
}

/// Reads a JSON array of strings, or null.
unsafe fn list(json: *const c_char, name: &str) -> Result<Option<Vec<String>>> {
    // SAFETY: the caller promises that it is null or a string.
    let json = unsafe { bytes(json, name) }.unwrap_or(b"null");
    serde_json::from_slice(json).map_err(|error| {
        Failure::bad_argument(format!("`{name}` is wrong ({error}): give a JSON array of strings"))
    })
}

/// Listens only for some signs from the next frame on. `glosses` is a JSON array such as `["yes", "no"]`, or
/// NULL for all the signs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_only(
    recognizer: *mut FewsignRecognizer,
    glosses: *const c_char,
) -> *const c_char {
    // SAFETY: both are null or valid, by the contract.
    unsafe {
        with(recognizer, |recognizer| {
            let glosses = list(glosses, "glosses")?;
            let glosses: Option<Vec<&str>> =
                glosses.as_ref().map(|all| all.iter().map(String::as_str).collect());
            Ok(recognizer.only(glosses.as_deref())?)
        })
    }
}

/// Reads fingerspelling against a list. `words` is a JSON array such as `["Boston", "New York"]`, or NULL to stop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_spell(
    recognizer: *mut FewsignRecognizer,
    words: *const c_char,
) -> *const c_char {
    // SAFETY: both are null or valid, by the contract.
    unsafe {
        with(recognizer, |recognizer| {
            let words = list(words, "words")?.map(WordList::new).transpose().map_err(engine::Error::from)?;
            Ok(recognizer.spell(words)?)
        })
    }
}

/// Says that a recent movement was this sign, which makes it a field example. That needs the setting
/// `field_examples`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_confirm(
    recognizer: *mut FewsignRecognizer,
    gloss: *const c_char,
) -> *const c_char {
    // SAFETY: both are null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.confirm(text(gloss, "gloss")?)?)) }
}

/// Erases every field example.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_unlearn(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.unlearn()?)) }
}

/// Lists how often each sign has been reported and nearly missed, as `fewsign status --usage` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_usage(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.usage())) }
}

/// Lists the taught signs, as `fewsign signs list` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fewsign_signs(recognizer: *mut FewsignRecognizer) -> *const c_char {
    // SAFETY: it is null or valid, by the contract.
    unsafe { with(recognizer, |recognizer| Ok(recognizer.signs().to_vec())) }
}
