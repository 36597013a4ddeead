"""Texts of the kinds that models usually get, on which the impact of a difference is measured."""

_PROSE = (
    "The committee will meet again on Thursday to review the budget.",
    "Could you summarize this article in three sentences?",
    "I didn't expect the train to be so late, but we're nearly there.",
    "A photograph of a red fox sleeping in the snow, soft morning light",
    "Water boils at a lower temperature on a mountain than at sea level.",
    "Thanks for your help! The replacement arrived yesterday and works well.",
    'She said, "Leave the keys on the table," and closed the door.',
    "Our quarterly revenue grew by 12% to $4.3 million in 2024.",
    "What is the capital of Australia, and how many people live there?",
    "Preheat the oven to 180 degrees, then bake for 25 to 30 minutes.",
    "The patient reported mild headaches but no fever or dizziness.",
    "this movie was way too long and the ending made no sense",
    "Dr. Okafor joined the University of Leeds in September 1998.",
    "Please reset my password: I can't log in from my new phone.",
    "The tenant shall give written notice at least 60 days in advance.",
    "Translate to French: The library is closed on public holidays.",
    "Researchers compared two well-known methods (see Table 2) and found little difference.",
    "If a box holds 24 pencils, how many boxes are needed for 1,000 pencils?",
    "Heavy rain is expected across the north, with clearer skies by the weekend.",
    "He scored twice in the second half, and the visitors never recovered.",
    "Dear Ms. Tanaka,\n\nYour order has shipped.\n\nKind regards,\nCustomer Service",
    "Shopping list:\n- eggs\n- olive oil\n- two lemons\n",
    "Children learn language by listening long before they begin to speak.",
    "The old bridge was rebuilt after the flood, using stone from a nearby quarry.",
    "Why does my laptop get hot when it's charging?",
    "We’ve moved the launch to May — it wasn’t ready.",
    "Write a short poem about autumn in the city.",
    "Call us between 9:00 and 17:30, or visit https://example.org/support.",
    "Great service, friendly staff, would come again 😊",
    "Neither side would comment while the negotiations were continuing.",
)
_CODE = (
    "def mean(values):\n    return sum(values) / len(values)\n",
    "SELECT name, total FROM orders WHERE total > 100 ORDER BY name;",
    "if (user != null && user.isActive) {\n  render(user.profile);\n}",
    '{"id": 482, "status": "open", "tags": ["billing", "urgent"]}',
)
_OTHER_LANGUAGES = (
    "La réunion est reportée à demain. Êtes-vous disponible ?",
    "Die Straße ist wegen Bauarbeiten bis nächste Woche gesperrt.",
    "¿Dónde está la estación de autobuses más cercana?",
    "Завтра будет холодно, возьмите тёплую куртку.",
    "今天下午的会议改到三点，请准时参加。",
    "駅までの道を教えていただけますか。",
)
ORDINARY_TEXTS = (*_PROSE, *_CODE, *_OTHER_LANGUAGES)
