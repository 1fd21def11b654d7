//! The real binary, real git and real HTTP. One test program, because each one costs a link.
#![cfg(unix)]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "test helpers fail by panicking"
)]

mod advise;
mod ahead;
mod batches;
mod blindness;
mod both_programs;
mod carry_over;
mod challenge;
mod choosing;
mod ci_events;
mod ci_templates;
mod claude_cli;
mod claude_code;
mod clouds;
mod codex_cli;
mod codex_real;
mod coding_agents;
mod command_line;
mod conformance;
mod contents;
mod cost;
mod criteria;
mod decisions;
mod definitions;
mod dialogue;
mod doctor_hook;
mod effort;
mod eval;
mod eval_mine;
mod eval_revise;
mod faults;
mod formats;
mod gateways;
mod gitlab_pipelines;
mod grounding;
mod guidance;
mod histories;
mod hook;
mod hook_managers;
mod install_ahead;
mod install_many;
mod installer;
mod journal;
mod last_report;
mod layers;
mod local;
mod lookups;
mod manual;
mod old_fixtures;
mod old_formats;
mod open_blockers;
mod other_clones;
mod overlaps;
mod own_work;
mod panel;
mod pay_once;
mod posting;
mod pushed_refs;
mod pushes;
mod quirks;
mod ranges;
mod reading;
mod real_gitea;
mod real_model;
mod real_ollama;
mod reports;
mod repositories;
mod reproductions;
mod resume;
mod round_sequences;
mod rounds;
mod sandbox;
mod screens;
mod secrets;
mod servers;
mod settings;
mod severity;
mod snapshots;
mod stalls;
mod state;
mod stats;
mod stats_blockers;
mod stories;
mod streams;
mod support;
mod team_settings;
mod threads;
mod tools;
mod verdicts;
mod wheel;
