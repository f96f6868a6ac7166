//! The command line: its arguments, the config, and one module for each command.

mod animation;
mod bench;
mod board;
mod calibrate;
mod checks;
mod classify;
mod clips;
mod config;
mod demo;
mod dialogue;
mod doctor;
mod enroll;
mod evaluate;
mod extract;
mod flags;
mod link;
mod manual;
mod models;
mod posture;
mod run;
mod signs;
mod status;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::link::stdout::{Closed, one_line};
use config::Config;
use flags::StoreFlag;

/// Recognises signs that it was taught from a few examples.
#[derive(Parser)]
#[command(name = "fewsign", version)]
struct Arguments {
    /// The settings [default: ~/.config/fewsign/config.toml, or /etc/fewsign/config.toml]
    #[arg(long, value_name = "FILE", global = true, env = "FEWSIGN_CONFIG")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watches a camera or a recording, and reports each sign
    Run(run::Run),
    /// Teaches and recognises a drawn signer, with no camera
    Demo(demo::Demo),
    /// Teaches a sign from files or the camera, or every sign of a corpus
    Enroll(enroll::Enroll),
    /// Names the sign in each clip
    Classify(classify::Classify),
    /// Plays labelled recordings as `run` would, and counts the right, wrong and missed signs
    Evaluate(evaluate::Evaluate),
    /// Tells the running service which signs to listen for
    Only(dialogue::Only),
    /// Tells the running service which words may be fingerspelled
    Spell(dialogue::Spell),
    /// Tells the running service which sign a recent movement was, so that it can learn from it
    Confirm(dialogue::Confirm),
    /// Turns videos into a landmark corpus
    Extract(extract::Extract),
    /// Shows or sets which hands a store reads, and where they rest
    Posture(posture::Posture),
    /// Lists, checks, renames, removes, restores, exports and imports taught signs
    Signs(signs::Signs),
    /// Prints the fingerprint of the taught signs, and what the service is doing
    Status(status::Command),
    /// Checks the board, the camera, the serial port, the models and the store
    Doctor(StoreFlag),
    /// Prints the link to the set-up page, with a QR code
    Link(link::Link),
    /// Fetches, verifies and converts the pose networks
    Models(models::Models),
    /// Times each stage on this machine
    Bench(bench::Bench),
    /// Writes the man pages and the shell completions
    Manual(manual::Manual),
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("fewsign=info"))
        .format(|out, record| {
            let label = if record.level() == log::Level::Warn { "warning: " } else { "" };
            writeln!(out, "{label}{}", one_line(&record.args().to_string()))
        })
        .init();
    let result = Config::load(arguments.config.as_deref()).and_then(|config| match arguments.command {
        Command::Run(command) => command.run(config),
        Command::Demo(command) => command.run(&config),
        Command::Enroll(command) => command.run(&config),
        Command::Classify(command) => command.run(&config),
        Command::Evaluate(command) => command.run(&config),
        Command::Only(command) => command.run(&config),
        Command::Spell(command) => command.run(&config),
        Command::Confirm(command) => command.run(&config),
        Command::Extract(command) => command.run(&config),
        Command::Posture(command) => command.run(&config),
        Command::Signs(command) => command.run(&config),
        Command::Status(command) => command.run(&config),
        Command::Doctor(store) => doctor::run(store, &config),
        Command::Link(command) => command.run(&config),
        Command::Manual(command) => command.run(Arguments::command()),
        Command::Models(command) => command.run(&config),
        Command::Bench(command) => command.run(&config),
    });
    match result {
        Err(error) if !error.is::<Closed>() => {
            // With stderr closed too, there is nobody left to tell.
            let _ = writeln!(std::io::stderr(), "error: {}", one_line(&format!("{error:#}")));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
