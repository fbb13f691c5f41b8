//! Gen12's annotations: each kind of access, without its wait and with it.

use gen_sim::Rule;

use crate::bench::*;

const ADD: &str = "add (16|M0) r10.0<1>:d r1.0<8;8,1>:d 0:w";
const READ: &str = "send (16|M0) r10:w r1 0xC 0x04205E00";
const WRITE: &str = "sends (16|M0) null:w r1 r10 0x8C 0x04025E00";
const USE: &str = "add (16|M0) r12.0<1>:d r10.0<8;8,1>:d 1:w";
const OTHER: &str = "mov (8|M0) r20.0<1>:d 0:w";

/// `first`, and then `second` with the one annotation and with the other.
#[track_caller]
fn needs_wait(first: &str, second: &str, [too_little, enough]: [&str; 2], complaint: &str) {
    let bench = |annotation| Bench::on("tgl", &format!("{first}\n{second} {annotation}"));
    bench(too_little).breaks(Rule::Scoreboard, complaint);
    bench(enough).results();
}

#[test]
fn a_reader_waits_for_the_instruction_that_far_back() {
    needs_wait(ADD, USE, ["", "{@1}"], "distance 1, which writes r10");
    needs_wait(&format!("{ADD}\n{OTHER}"), USE, ["{@3}", "{@2}"], "distance 2");
    needs_wait(ADD, WRITE, ["{$0}", "{@1,$0}"], "distance 1");
    let far = format!("{ADD}{}", format!("\n{OTHER}").repeat(9));
    needs_wait(&far, USE, ["", "{@7}"], "distance 10");
    Bench::on("tgl", &format!("{far}\n{OTHER}\n{USE}")).results();
}

#[test]
fn a_reply_is_awaited_before_it_is_read_or_overwritten() {
    let read = format!("{READ} {{$3}}");
    needs_wait(&read, USE, ["{$3.src}", "{$3.dst}"], "result of token 3");
    needs_wait(&read, ADD, ["{$2.dst}", "{$3.dst}"], "owner of token 3");
    needs_wait(&read, WRITE, ["{$4}", "{$3}"], "result of token 3");
    Bench::on("tgl", &format!("{read}\n sync.allwr null\n{USE}")).results();
}

#[test]
fn a_payload_is_kept_until_it_has_been_read() {
    let write = format!("{ADD}\n{WRITE} {{@1,$1}}");
    needs_wait(&write, ADD, ["", "{$1.src}"], "owner of token 1");
    let local_read = "send (16|M0) r10:w r1 0xC 0x04205EFE";
    needs_wait(&write, local_read, ["{$2}", "{$1}"], "owner of token 1");
    Bench::on("tgl", &format!("{write}\n{READ} {{$2}}")).results();
    needs_wait(&format!("{write}\n{WRITE} {{$2}}"), ADD, ["{$1.src}", "{$2.src}"], "token 2");
}

#[test]
fn a_reply_does_not_overtake_an_earlier_reader() {
    needs_wait(&format!("{ADD}\n{USE} {{@1}}"), READ, ["{$0}", "{@1,$0}"], "which reads r10");
}

#[test]
fn messages_and_maths_take_a_token() {
    Bench::on("tgl", READ).breaks(Rule::Tokens, "take a token");
    Bench::on("tgl", "math.inv (8|M0) r10.0<1>:f r1.0<8;8,1>:f")
        .breaks(Rule::Tokens, "take a token");
}

#[test]
fn maths_holds_only_the_bytes_of_its_operands() {
    let set = |element| format!("(W) mov (1|M0) r10.{element}<1>:f 2.0:f");
    let inverse = format!("{}\n(W) math.inv (1|M0) r10.1<1>:f r10.0<0;1,0>:f {{@1,$3}}", set(0));
    needs_wait(&inverse, &set(0), ["", "{$3.src}"], "owner of token 3");
    needs_wait(&inverse, &set(1), ["{$3.src}", "{$3.dst}"], "owner of token 3");
    Bench::on("tgl", &format!("{inverse}\n{}", set(2))).results();
}
