//! How an error reaches the page: as a `kind` and its details, which `page/wording.js` puts into words.
//!
//! An error's own message is for the command line, and names flags and files. It is sent too, for whoever
//! reads the reply in a terminal.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use fewsign_core::{CommandError, Reason};
use fewsign_store::Error as StoreError;
use serde_json::{Value, json};

use crate::link::RequestError;

pub struct Failure(anyhow::Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let error = self.0;
        let mut body = (error.downcast_ref().map(of_request))
            .or_else(|| error.downcast_ref().map(of_library))
            .or_else(|| error.downcast_ref().map(of_store))
            .unwrap_or_else(|| json!({ "kind": Reason::Failed }));
        if let Some(error) = error.downcast_ref::<RequestError>() {
            body["reason"] = error.reason().name().into();
        }
        body["message"] = format!("{error:#}").into();
        (StatusCode::UNPROCESSABLE_ENTITY, Json(body)).into_response()
    }
}

fn of_request(error: &RequestError) -> Value {
    match error {
        RequestError::Refused(error) => of_library(error),
        RequestError::MovementGone => json!({ "kind": "movement_gone" }),
        _ => json!({ "kind": error.reason() }),
    }
}

fn of_library(error: &fewsign::Error) -> Value {
    match error {
        fewsign::Error::Store(error) => of_store(error),
        fewsign::Error::Command(CommandError::AlreadyTeaching) => json!({ "kind": "already_teaching" }),
        fewsign::Error::Clip(_) => json!({ "kind": "unusable_movement" }),
        _ => json!({ "kind": error.reason() }),
    }
}

fn of_store(error: &StoreError) -> Value {
    // An error about the store names its file. An upload has no name.
    let is_about_upload = !matches!(error, StoreError::InFile(..));
    match error.cause() {
        StoreError::NotAStore | StoreError::NoExport | StoreError::NoSigns if is_about_upload => {
            json!({ "kind": "not_an_export" })
        }
        StoreError::Damaged | StoreError::DamagedExample { .. } if is_about_upload => {
            json!({ "kind": "damaged_export" })
        }
        StoreError::Newer if is_about_upload => json!({ "kind": "newer_export" }),
        StoreError::NoSigns => json!({ "kind": Reason::NoStore }),
        StoreError::EmptyGloss => json!({ "kind": "empty_gloss" }),
        StoreError::LongGloss => json!({ "kind": "long_gloss" }),
        StoreError::OtherPosture => json!({ "kind": "other_posture" }),
        StoreError::ChangedSince => json!({ "kind": "changed_since" }),
        StoreError::NoSuchSign(gloss) => json!({ "kind": "unknown_gloss", "gloss": gloss }),
        StoreError::GlossTaken(gloss) => json!({ "kind": "gloss_taken", "gloss": gloss }),
        StoreError::IdClash { gloss, id } => json!({ "kind": "id_clash", "gloss": gloss, "id": id }),
        StoreError::OtherRole { gloss, taught, .. } => {
            json!({ "kind": "other_role", "gloss": gloss, "role": taught })
        }
        StoreError::InTheWay(info) => {
            json!({ "kind": "in_the_way", "gloss": info.sign.gloss, "id": info.sign.id })
        }
        StoreError::DamagedExample { gloss, take } => {
            json!({ "kind": "damaged_take", "gloss": gloss, "take": take })
        }
        StoreError::UnreadableExample { gloss, take, .. } => {
            json!({ "kind": "unreadable_take", "gloss": gloss, "take": take })
        }
        _ => json!({ "kind": error.reason() }),
    }
}
