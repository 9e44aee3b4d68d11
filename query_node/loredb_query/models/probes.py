"""Texts that are embedded when a model loads, to learn how that model sees things."""

# Models spread their cosines differently. These pairs show where one puts a match and a miss.
QUESTIONS_AND_ANSWERS = {
    "which database holds purchases?": "Orders are stored in Postgres.",
    "when do we release?": "Deployments happen every Tuesday morning.",
    "what pet does she have?": "Her beagle is three years old.",
    "how do users sign in?": "Authentication goes through single sign-on.",
    "why is the page slow?": "Rendering stalls because images are not cached.",
    "what should I cook tonight?": "This lentil soup recipe takes twenty minutes.",
}

# What people say to steer an agent. The more a prompt is like these, the less memory can add.
STEERING = (
    "ok, go on",
    "yes, do it",
    "thanks, that works",
    "looks good to me",
    "no, that is not what I asked for",
    "stop and wait a moment",
    "try that again",
    "undo your last edit",
    "leave the rest unchanged",
    "move on to the next item",
    "pick the second alternative",
    "explain what you just did",
    "why did you do it that way?",
    "are you sure about that?",
    "what do you mean by this?",
    "give me a shorter answer",
    "present it as bullet points",
    "reword this paragraph",
    "show me the whole file",
    "fix the indentation and whitespace",
    "correct the spelling mistake",
    "give this variable a better name",
    "delete that line",
    "add a comment or docstring here",
    "sort the imports",
    "break this function into smaller ones",
    "simplify this loop",
    "take out the debug prints",
    "sorry, my mistake, ignore that",
    "good morning",
    "that is all for today",
    "are you finished yet?",
)
