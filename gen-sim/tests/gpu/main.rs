//! Tests that act as a small driver of their own: they submit commands and assembly by ioctl.

mod arithmetic;
mod bench;
mod command_rules;
mod family_commands;
mod family_instructions;
mod fast_paths;
mod flow;
mod fused_eus;
mod ignored_rules;
mod images;
mod instruction_rules;
mod interface;
mod messages;
mod node;
mod replies;
mod scoreboard;
mod timeouts;
mod timing;
mod watchers;
