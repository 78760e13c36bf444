"""Hash code or models, for the stages that must rerun when they change.

fingerprint.py code
fingerprint.py method METHOD
fingerprint.py own_encoding NAME
fingerprint.py encodings
fingerprint.py own_model NAME
fingerprint.py own_file NAME [SECTION]
fingerprint.py models TRANSFER
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("fingerprint")
