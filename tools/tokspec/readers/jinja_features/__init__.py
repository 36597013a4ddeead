"""The names of the features of the `chat-template` layer, which `templates.features` collects."""
