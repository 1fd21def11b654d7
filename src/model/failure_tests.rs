use super::is_overflow;

#[test]
fn an_overflow_is_known_in_many_servers_words() {
    for said in [
        "context_length_exceeded",
        "exceed_context_size_error",
        "request_too_large",
        "Input tokens exceed the configured limit of 12000 tokens",
        "prompt is too long: 9031 tokens > 8192 maximum",
        "Input is too long for requested model.",
        "input length and `max_tokens` exceed context limit: 9 + 9 > 10",
        "Your input exceeds the context window of this model.",
        "This model's maximum context length is 8192 tokens.",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
        "The input token count (1196265) exceeds the maximum number of tokens allowed",
        "prompt token count of 9000 exceeds the limit of 8000",
        "Please reduce the length of the messages or completion.",
        "Your request exceeded model token limit: 8192",
        "request (9031 tokens) exceeds the available context size (8192 tokens)",
        "Context size has been exceeded.",
        "the input length exceeds the context length",
        "the input is longer than the context length",
        "input exceeded max context length by 12 tokens",
        "the model is loaded with context length of only 4096 tokens",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        "`inputs` tokens + `max_new_tokens` must be <= 8192",
    ] {
        assert!(is_overflow(400, &said.to_lowercase()), "{said}");
    }
    let said = "request too large for m on tokens per min (tpm): limit 30000, requested 50000";
    assert!(is_overflow(429, said));
}

#[test]
fn other_limits_are_no_overflow() {
    for (status, said) in [
        (500, "post /prompt failed: context deadline exceeded"),
        (429, "input tokens exceed 30000"),
        (400, "input tokens per minute exceeded"),
        (
            400,
            "max_tokens is too large: at most 4096 completion tokens",
        ),
        (400, "invalid 'input[3].call_id': string too long"),
        (422, "input should be 'text' or 'json_object'"),
    ] {
        assert!(!is_overflow(status, said), "{said}");
    }
}
