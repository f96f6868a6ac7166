/* The C interface of Fewsign. docs/library.md is its manual. */

#pragma once

/* cbindgen makes this file. To remake it, run the tests with FEWSIGN_REMAKE_HEADER=1. */

#include <stddef.h>
#include <stdint.h>

// The number of points in a frame of landmarks.
#define FEWSIGN_POINTS 75

// Recognises the signs of one store, in one stream of pictures or landmarks. Any thread may call
// it, and calls from several threads take turns.
//
// The functions that return a string return JSON, or NULL after an error. An error changes nothing.
// The string is valid until the same thread next calls Fewsign. Most return an array of the events
// that the call caused, as `fewsign run` prints them.
typedef struct FewsignRecognizer FewsignRecognizer;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens a store of signs, or the built-in ASL signs if `store` is NULL. `settings` is NULL, or a JSON
// object such as `{"slip": 0.02}`. Returns NULL after an error.
struct FewsignRecognizer *fewsign_open(const char *store, const char *settings);

// Frees a recognizer, which no thread may use afterwards. NULL is allowed.
void fewsign_close(struct FewsignRecognizer *recognizer);

// The message of this thread's last error, with its cause and its cure. It is empty if there was none.
const char *fewsign_last_error(void);

// The fixed word for this thread's last error, such as `disk_full`. docs/serial.md lists them.
const char *fewsign_last_error_reason(void);

// Takes the next picture, of `size` bytes, which is read during the call and is not copied.
//
// `format` is "bgr", "rgb", "bgra", "rgba", "grey", "yuyv", "uyvy", "nv12" or "i420". `stride` is the
// bytes from one row to the next, or 0 if the rows are not padded. `at_ms` never decreases.
const char *fewsign_push_image(struct FewsignRecognizer *recognizer,
                               const uint8_t *pixels,
                               size_t size,
                               const char *format,
                               uint32_t width,
                               uint32_t height,
                               size_t stride,
                               double at_ms);

// Takes the next frame from a tracker of your own, whose pictures are `width` by `height`.
//
// `points` holds `count` floats: x and y of each of FEWSIGN_POINTS points, as fractions of the picture,
// or NaN where a point is missing. Points 0 to 32 are MediaPipe's body, 33 to 53 are the signer's left
// hand, and 54 to 74 are the right hand.
const char *fewsign_push_landmarks(struct FewsignRecognizer *recognizer,
                                   const float *points,
                                   size_t count,
                                   uint32_t width,
                                   uint32_t height,
                                   double at_ms);

// Ends the stream, which completes any sign in progress. Another may follow, from any timestamp.
const char *fewsign_finish(struct FewsignRecognizer *recognizer);

// Teaches a sign from the next `takes` movements. `role` is "word", "ignore" or "pause". The events
// ask for each take, and end with `taught` or `abandoned`.
const char *fewsign_teach(struct FewsignRecognizer *recognizer,
                          const char *gloss,
                          uint32_t takes,
                          const char *role);

// Ends teaching, and stores nothing.
const char *fewsign_cancel(struct FewsignRecognizer *recognizer);

// Stops reporting signs until `fewsign_resume`.
const char *fewsign_pause(struct FewsignRecognizer *recognizer);

// Ends a pause.
const char *fewsign_resume(struct FewsignRecognizer *recognizer);

// Removes the sign with an id. `fewsign signs restore` can bring it back.
const char *fewsign_forget(struct FewsignRecognizer *recognizer, int64_t id);

// Listens only for some signs from the next frame on. `glosses` is a JSON array such as `["yes", "no"]`, or
// NULL for all the signs.
const char *fewsign_only(struct FewsignRecognizer *recognizer, const char *glosses);

// Reads fingerspelling against a list. `words` is a JSON array such as `["Boston", "New York"]`, or NULL to stop.
const char *fewsign_spell(struct FewsignRecognizer *recognizer,
                          const char *words);

// Says that a recent movement was this sign, which makes it a field example. That needs the setting
// `field_examples`.
const char *fewsign_confirm(struct FewsignRecognizer *recognizer, const char *gloss);

// Erases every field example.
const char *fewsign_unlearn(struct FewsignRecognizer *recognizer);

// Lists how often each sign has been reported and nearly missed, as `fewsign status --usage` does.
const char *fewsign_usage(struct FewsignRecognizer *recognizer);

// Lists the taught signs, as `fewsign signs list` does.
const char *fewsign_signs(struct FewsignRecognizer *recognizer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
