#error "This folder is for the 950, and is not built for another SoC."
