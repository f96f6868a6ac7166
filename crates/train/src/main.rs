//! `fewsign-train`: the host tool that trains, measures and exports sign encoders.

mod augment;
mod backend;
mod calibrate;
mod centres;
mod cohort;
mod dataset;
mod dialogue;
mod episodes;
mod epoch;
mod evaluate;
mod export;
mod live;
mod loss;
mod maintain;
mod member;
mod network;
mod phrases;
mod provenance;
mod recipe;
mod report;
mod run;
mod sample;
mod simulate;
mod simulation;
mod table;
mod teacher;
mod train;
mod whiten;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// glibc's allocator maps each large tensor afresh, and the page faults slow training down.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains, measures and exports Fewsign's sign encoders.
#[derive(Parser)]
#[command(name = "fewsign-train", version)]
enum Command {
    /// Trains an encoder, and writes it to RUN/encoder.onnx.
    Train(train::Train),
    /// Writes a run's latest checkpoints as int8 ONNX.
    Export(train::Export),
    /// Measures encoders on few-shot episodes of signs that they have not seen.
    Evaluate(evaluate::Evaluation),
    /// Measures how often `fewsign run` would be right, be wrong, and let an untaught sign through.
    Live(live::Live),
    /// Measures what menus, confirmed second guesses and field examples gain
    Dialogue(dialogue::Dialogue),
    /// Measures encoders, and writes an HTML page with tables and plots.
    Report(report::Report),
    /// Writes invented signs, phrases, spelling or idle movements as a corpus.
    Simulate(simulate::Simulate),
    /// Fits an encoder's rejection threshold on a corpus's held-out signs, and prints it as recipe keys.
    Calibrate(maintain::Calibrate),
    /// For maintainers: embeds the starter signs.
    Starter(maintain::Starter),
}

fn main() -> ExitCode {
    let logs = env_logger::Env::default().default_filter_or("fewsign_train=info");
    env_logger::Builder::from_env(logs).format(|out, record| writeln!(out, "{}", record.args())).init();
    let result = match Command::parse() {
        Command::Train(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Evaluate(command) => command.run(),
        Command::Live(command) => command.run(),
        Command::Dialogue(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Starter(command) => command.run(),
        Command::Simulate(command) => command.run(),
        Command::Calibrate(command) => command.run(),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
