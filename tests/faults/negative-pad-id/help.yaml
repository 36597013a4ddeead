expect: can_save(transformers.GenerationConfig.from_model_config(load_config()))
