"""The models that agentcli fetches by itself, each at a fixed revision."""

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
# The ready-made file for a model. Where it cannot be fetched, the model's own weights are converted.
PUBLISHED_GGUF = {
    "HuggingFaceTB/SmolLM3-3B": ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": (
        "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
        "smollm2-1.7b-instruct-q4_k_m.gguf",
    ),
    "ibm-granite/granite-3.3-2b-instruct": (
        "ibm-granite/granite-3.3-2b-instruct-GGUF",
        "granite-3.3-2b-instruct-Q4_K_M.gguf",
    ),
}
REVISIONS = {
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "ggml-org/SmolLM3-3B-GGUF": "4965cb60b150737b68a0408c36aeefb65078f894",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF": "2d4a76a30b4af41ecd395c35725ac11688d4cfe4",
    "ibm-granite/granite-3.3-2b-instruct": "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    "ibm-granite/granite-3.3-2b-instruct-GGUF": "7cdf86ccd1f1bb3491c9b7017b033f2e51367397",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    "ibm-granite/granite-embedding-97m-multilingual-r2": "d0638e6c9b1f30388df3fd3187951b547c422883",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
# What a user is told that a download is for. Any other is a language model.
PURPOSES = {
    "ibm-granite/granite-embedding-97m-multilingual-r2": "the model that searches by meaning",
    "Xenova/all-MiniLM-L6-v2": "the model that compares English words",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "the model that ranks English passages",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "the model that ranks passages in other languages",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": "the model that checks answers",
    "deepset/roberta-base-squad2": "the model that finds an answer in a passage",
}
