"""Does what an agent knows carry over when the dynamics change?"""
